# Reads samples, "WORKLOAD RUNNER ROUND MICROSECONDS", and prints "MIDDLE LOW HIGH": the median and quartiles of
# `runner`'s time over that of `base` in the same round, or of the time itself if there is no `base`. If the pattern
# `names` matches several workloads, they are the geometric mean, the least and the greatest of their medians.

function insert(list, count, value) {
    for (; count > 0 && list[count] > value; count--)
        list[count + 1] = list[count]
    list[count + 1] = value
}

function quantile(list, count, share,    place, whole) {
    place = 1 + (count - 1) * share
    whole = int(place)
    return list[whole] + (place - whole) * (list[whole + 1] - list[whole])
}

$1 ~ "^(" names ")$" {
    times[$1, $2, $3] = $4
    if ($3 > rounds[$1])
        rounds[$1] = $3
}

END {
    for (name in rounds) {
        count = 0
        for (round = 1; round <= rounds[name]; round++)
            if ((name, runner, round) in times && (base == "" || (name, base, round) in times))
                insert(ratios, count++, times[name, runner, round] / (base == "" ? 1 : times[name, base, round]))
        if (count) {
            median = quantile(ratios, count, 0.5)
            single = median " " quantile(ratios, count, 0.25) " " quantile(ratios, count, 0.75)
            insert(medians, found++, median)
            logs += log(median)
        }
    }
    if (found)
        print found == 1 ? single : exp(logs / found) " " medians[1] " " medians[found]
}
