const { writeFileSync } = require("node:fs");
const { Mocha } = require("mocha");

/** Mocha's spec reporter, which also leaves each test's result in a file for `npm test` to add up. */
module.exports = class ResultsReporter extends Mocha.reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    const results = [];
    for (const [event, outcome] of Object.entries({ pass: "passed", fail: "failed", pending: "skipped" })) {
      runner.on(event, (test, error) => {
        results.push({ outcome, file: test.file, title: test.fullTitle(), error: error?.message });
      });
    }
    const file = process.env.REINS_TEST_RESULTS;
    if (file) runner.once("end", () => writeFileSync(file, JSON.stringify(results)));
  }
};
