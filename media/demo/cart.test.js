const { subtotal, total } = require("./cart.js");

const checks = [
  ["an empty cart costs nothing", subtotal([]), 0],
  ["three pens cost three times one pen", subtotal([{ name: "pen", price: 150, quantity: 3 }]), 450],
  ["a discount comes off the whole cart", total([{ name: "book", price: 2000, quantity: 1 }], 10), 1800],
];

let failures = 0;
for (const [name, actual, expected] of checks) {
  if (actual !== expected) failures++;
  console.log(actual === expected ? `ok    ${name}` : `FAIL  ${name}: expected ${expected}, got ${actual}`);
}
console.log(failures ? `${failures} of ${checks.length} tests failed` : `All ${checks.length} tests passed`);
process.exitCode = failures ? 1 : 0;
