// Reins demo project: a shopping cart. Prices are in cents.

function subtotal(items) {
  return items.reduce((sum, item) => sum + item.price, 0);
}

function total(items, discountPercent = 0) {
  return Math.round(subtotal(items) * (1 - discountPercent / 100));
}

module.exports = { subtotal, total };
