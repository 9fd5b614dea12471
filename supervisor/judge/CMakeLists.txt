# pegg-judge.
