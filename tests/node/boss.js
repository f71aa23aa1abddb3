// A real pg-boss, driven by the tests: each line in is [method, ...arguments], each out a result.
import { createInterface } from "node:readline";

const [release, connectionString] = process.argv.slice(2);
const { PgBoss } = await import(release);
const boss = new PgBoss({
  connectionString,
  ...JSON.parse(process.argv[4]),
  superviseIntervalSeconds: 1,
  monitorIntervalSeconds: 1,
});
const errors = [];
boss.on("error", (error) => errors.push(error.message));
await boss.start();

for await (const line of createInterface({ input: process.stdin })) {
  const [method, ...values] = JSON.parse(line);
  const result = method === "errors" ? errors : await boss[method](...values);
  console.log(JSON.stringify(result ?? null));
}
await boss.stop({ graceful: false });
