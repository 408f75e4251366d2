// Crawled words and URLs as people read them, and the matching of what they type.

const inWords = (name) => name.replaceAll("_", " ");

// Decodes the escapes of letters beyond ASCII. Spaces and invisible characters stay escaped, or one URL could pass for another.
function readable(url) {
  return url.replace(/%[c-f][\da-f](?:%[89ab][\da-f])+/gi, (escapes) => {
    try {
      const letter = decodeURIComponent(escapes);
      return /[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/u.test(letter) ? escapes : letter;
    } catch {
      return escapes; // not UTF-8
    }
  });
}

// Unicode's rule for a paragraph: its first letter gives its direction.
const isRightToLeft = (text) => /^\P{L}*[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/u.test(text);

// A crawled text in its own direction and on a few lines at most. Its tooltip has all of it.
function clamped(text, tag = "span", tone = "") {
  const parts = text.split(/(?<=\w\/)(?=\w)/).flatMap((part, at) => [at > 0 && html("wbr"), part]); // a path wraps at its slashes
  const dir = text.startsWith("/") ? "ltr" : "auto";
  return html(tag, { class: `clamp ${tone}`, dir, title: text.length > 40 ? text : null }, parts);
}

const quoted = (text) => (text ? `“${text}”` : "");

const folded = (text) => text.normalize("NFC").toLowerCase();

// A pasted URL is put in the form in which the report shows it, so that it finds its row.
const wordsOf = (typed) => folded(shortUrls(typed)).split(/\s+/).filter(Boolean);

// A pasted path has escapes where the report shows letters, but a title may have escapes of its own.
const hasWord = (text, word) => text.includes(word) || text.includes(folded(readable(word)));

// The lines of a change, with its old and its new words marked.
function changedWords(lines) {
  const draw = ([mark, text]) => (mark === "same" ? text : html(mark === "old" ? "del" : "ins", {}, text));
  return lines.map((parts) => html("p", { class: "words", dir: "auto" }, parts.map(draw)));
}
