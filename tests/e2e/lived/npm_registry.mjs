// Serves a few small packages, and those in the folders that it is given, at http://127.0.0.1:4873.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';

const [work, ...folders] = process.argv.slice(2);
const port = 4873;
const small = {
  two: { bin: { two: 'cli.js' } },
  three: {},
  four: { dependencies: { two: '1.0.0' }, bin: { four: 'cli.js' } },
  five: {},
};

for (const [index, [name, manifest]] of Object.entries(small).entries()) {
  const folder = path.join(work, name);
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(`${folder}/package.json`, JSON.stringify({ name, version: '1.0.0', ...manifest }));
  fs.writeFileSync(`${folder}/index.js`, `module.exports = ${index + 2}\n`);
  fs.writeFileSync(`${folder}/cli.js`, '#!/usr/bin/env node\nconsole.log(require("."))\n', { mode: 0o755 });
  folders.push(folder);
}

const replies = new Map();
for (const folder of folders) {
  const manifest = JSON.parse(fs.readFileSync(`${folder}/package.json`));
  const { name, version } = manifest;
  const archive = execFileSync('tar', ['-cz', '-C', path.dirname(folder), '--transform=s,^[^/]*,package,', name]);
  const archivePath = `/${name}/-/${name}-${version}.tgz`;
  const integrity = `sha512-${createHash('sha512').update(archive).digest('base64')}`;
  const dist = { tarball: `http://127.0.0.1:${port}${archivePath}`, integrity };
  const time = { [version]: '2020-01-01T00:00:00.000Z' };
  replies.set(archivePath, archive);
  replies.set(`/${name}`, JSON.stringify({ name, 'dist-tags': { latest: version }, time, versions: { [version]: { ...manifest, dist } } }));
}

http
  .createServer(({ url }, reply) => reply.writeHead(replies.has(url) ? 200 : 404).end(replies.get(url) ?? '{}'))
  .listen(port, '127.0.0.1', () => console.log('ready'));
