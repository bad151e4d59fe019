const { writeFileSync } = require("node:fs");
const { Mocha } = require("mocha");

/** Mocha's spec reporter, which also leaves its counts in a file for `npm test` to add up. */
module.exports = class CountingReporter extends Mocha.reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    const file = process.env.REINS_TEST_COUNTS;
    runner.once("end", () => {
      const { passes: passed, failures: failed, pending: skipped } = runner.stats;
      if (file) writeFileSync(file, JSON.stringify({ passed, failed, skipped }));
    });
  }
};
