// Usage: node count.cjs REQUIREMENTS.yaml RESULTS
// Counts the required client scenarios that passed. One that did not run, checked nothing or warned has not.
const fs = require("node:fs");
const path = require("node:path");

const [requirements, results] = process.argv.slice(2);
const listed = fs.readFileSync(requirements, "utf8").match(/^client:\n((?: +- .*\n)+)/m)[1];
const required = listed.trim().split("\n").map((line) => line.replace(/^ *- /, ""));
const reports = fs.readdirSync(results, { recursive: true }).filter((file) => path.basename(file) === "checks.json");

const passed = required.filter((scenario) => {
  const report = reports.find((file) => path.dirname(file).replace(/-\d{4}-\d\d-\d\dT.*$/, "") === scenario);
  const checks = report ? JSON.parse(fs.readFileSync(path.join(results, report), "utf8")) : [];
  const faults = checks.filter((check) => ["FAILURE", "WARNING"].includes(check.status));
  faults.forEach((check) => console.error(`${scenario}: ${check.name}: ${check.errorMessage ?? check.description}`));
  const ran = checks.some((check) => check.status === "SUCCESS");
  if (!ran) console.error(`${scenario}: no check passed`);
  return ran && faults.length === 0;
});
console.log(`${passed.length}/${required.length}`);
