// Fetches and completes jobs one at a time, and prints the seconds that it took.
const [release, connectionString, queue, count] = process.argv.slice(2);
const { PgBoss } = await import(`../../tests/node/node_modules/${release}/dist/index.js`);
const boss = new PgBoss({ connectionString, supervise: false, schedule: false, migrate: false });
await boss.start();
const start = performance.now();
for (let done = 0; done < Number(count); done++) {
  const [job] = await boss.fetch(queue, { batchSize: 1 });
  await boss.complete(queue, job.id);
}
console.log((performance.now() - start) / 1000);
await boss.stop({ graceful: false });
