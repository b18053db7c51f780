// What everyday Node asks of the kernel.
const { execSync } = require('child_process');
const { once } = require('events');
const fs = require('fs');
const http = require('http');
const { Worker } = require('worker_threads');

async function main() {
  const worker = new Worker('require("worker_threads").parentPort.postMessage("worker")', { eval: true });
  console.log(...await once(worker, 'message'));

  console.log(execSync('echo child').toString().trim());

  const watcher = fs.watch('.');
  const [[, name]] = await Promise.all([once(watcher, 'change'), fs.promises.writeFile('watched', '')]);
  console.log(name);
  watcher.close();

  const server = http.createServer((_, response) => response.end()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const [response] = await once(http.get(`http://127.0.0.1:${server.address().port}/`), 'response');
  console.log(response.statusCode);
  process.exit();
}

main();
