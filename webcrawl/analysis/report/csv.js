// Saves a table as CSV (RFC 4180).

// As in `spreadsheet_safe`: a leading apostrophe makes a spreadsheet show as text what it would run as a formula.
function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const text = /^\s*[=+\-@＝＋－＠]/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

function saveCsv(name, lines) {
  const text = lines.map((line) => `${line.map(csvCell).join(",")}\r\n`).join("");
  // Without the byte order mark, Excel reads the file in the system's legacy encoding.
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  html("a", { href, download: `${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
