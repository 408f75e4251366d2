// node spider_rs.js FOLDER URL FILE: spider-rs, from FOLDER's node_modules, writing edges as JSON lines.
const { createWriteStream } = require("fs");
const [folder, url, name] = process.argv.slice(2);
const { Website } = require(require.resolve("@spider-rs/spider-rs", { paths: [folder] }));

const file = createWriteStream(name);
const write = (error, page) => file.write((page.links ?? []).map((to) => `${JSON.stringify({ from: page.url, to })}\n`).join(""));
new Website(url).withReturnPageLinks(true).withDepth(0).build().crawl(write)
  .then(() => setTimeout(() => file.end(() => process.exit()), 50)); // the last events may come after the end
