// Serves the packages that are installed in the given node_modules folders at http://127.0.0.1:4873, with no install
// scripts and no optional dependencies.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';

const port = 4873;
const packages = new Map();
const folders = [];

function add(modules) {
  for (const entry of fs.existsSync(modules) ? fs.readdirSync(modules) : []) {
    const folder = `${modules}/${entry}`;
    if (entry.startsWith('@')) add(folder);
    if (!fs.existsSync(`${folder}/package.json`)) continue;
    const { scripts, optionalDependencies, ...manifest } = JSON.parse(fs.readFileSync(`${folder}/package.json`));
    const { name, version } = manifest;
    if (!packages.has(name)) packages.set(name, { name, 'dist-tags': { latest: version }, versions: {} });
    const dist = { tarball: `http://127.0.0.1:${port}/-/${folders.push(folder) - 1}.tgz` };
    packages.get(name).versions[version] = { ...manifest, dist };
    add(`${folder}/node_modules`);
  }
}

function answer(url) {
  if (!url.startsWith('/-/')) return JSON.stringify(packages.get(decodeURIComponent(url.slice(1))));
  const folder = folders[parseInt(url.slice(3))];
  const pack = ['-c', '-I', 'gzip -1', '-C', folder, '--exclude=./node_modules', '--transform=s,^.,package,', '.'];
  return folder && execFileSync('tar', pack, { maxBuffer: 1 << 30 });
}

process.argv.slice(2).forEach(add);
http
  .createServer(({ url }, reply) => {
    const body = url === '/page' ? '<h1>Hello from the page</h1>' : answer(url);
    reply.writeHead(body ? 200 : 404, url === '/page' ? { 'content-type': 'text/html' } : {}).end(body ?? '{}');
  })
  .listen(port, '127.0.0.1', () => console.log('ready'));
