// Finds items by what the reader can see of them.

// Unicode does not decompose these.
const PLAIN = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };

const folded = (text) =>
  text
    .toLowerCase()
    .normalize("NFKD")
    .replace(/\p{Mn}/gu, "")
    .replace(/[^\0-~]/g, (letter) => PLAIN[letter] ?? letter);

/**
 * Those that match, the exact name or id first. `describe` gives an item's `name`, its other
 * `texts` and its `ids`. An id matches only from its start, since any digit is in most of them.
 */
export function ranked(items, query, describe) {
  const terms = folded(query).split(/\s+/).filter(Boolean);
  const whole = terms.join(" ");
  if (!whole) return items;
  const patterns = terms.map(patternOf);
  const hasAll = (text) => patterns.every((each) => each.test(text));
  function rank(item) {
    const given = describe(item);
    const [name, ...ids] = [given.name, ...given.ids].map(folded);
    return [
      name === whole || ids.includes(whole),
      name.startsWith(whole),
      hasAll(name),
      hasAll(folded([name, ...given.texts].join("\n"))),
      ids.some((id) => id.startsWith(whole)),
    ].indexOf(true);
  }
  const ranks = new Map(items.map((item) => [item, rank(item)]));
  return items.filter((item) => ranks.get(item) >= 0).sort((a, b) => ranks.get(a) - ranks.get(b));
}

/** A number matches from its first digit that counts, so that 7 is found in 07 and not in 17. */
function patternOf(term) {
  const literal = term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(/^\d/.test(term) ? `(?<!\\d)0*${literal}` : literal);
}
