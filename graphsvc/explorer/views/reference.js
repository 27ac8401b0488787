// The schema, to browse and search beside the console.
import { ask } from "../api.js";
import { field, fill, h, muted } from "../dom.js";

const ROOTS = ["Query", "Mutation", "Subscription"];
const SCHEMA = `{ __schema { types { name kind description enumValues { name }
  fields { name description type { ...Type } args { ...Value } } inputFields { ...Value } } } }
fragment Value on __InputValue { name description defaultValue type { ...Type } }
fragment Type on __Type { kind name ofType { kind name ofType { kind name ofType { kind name } } } }`;

const named = (type) => type.name ?? named(type.ofType);
const spelled = (type) =>
  type.name ?? (type.kind === "LIST" ? `[${spelled(type.ofType)}]` : `${spelled(type.ofType)}!`);
const membersOf = (type) => type.fields ?? type.inputFields ?? type.enumValues ?? [];
const isNeeded = (value) => value.type.kind === "NON_NULL" && value.defaultValue == null;

/** `onExample` is given an operation to start from. */
export async function reference(onExample) {
  const listed = (await ask(SCHEMA)).__schema.types.filter((type) => !type.name.startsWith("__"));
  const types = new Map(listed.map((type) => [type.name, type]));
  const list = h("div.reference", { tabindex: -1 });
  const search = h("input", { type: "search", oninput: find });

  const typeLink = (type) =>
    h("button.link", { onclick: () => open(named(type)).focus() }, spelled(type));
  const signature = (each) => [
    each.name,
    each.type && [": ", typeLink(each.type)],
    each.defaultValue && ` = ${each.defaultValue}`,
  ];
  const entry = (owner, member, prefix) =>
    h(
      "article",
      null,
      h(
        "code",
        null,
        prefix && muted(`${owner.name}.`),
        h("strong", null, member.name),
        signature(member).slice(1),
      ),
      h("p.muted", null, member.description),
      h(
        "ul.plain",
        null,
        member.args?.map((each) =>
          h("li", { title: each.description }, h("code", null, signature(each))),
        ),
      ),
      ROOTS.includes(owner.name) &&
        h(
          "button",
          {
            "aria-label": `Try ${member.name}`,
            onclick: () => onExample(example(types, owner, member)),
          },
          "Try",
        ),
    );

  function open(name) {
    const type = types.get(name);
    search.value = "";
    fill(
      list,
      h("h3", null, name),
      h("p.muted", null, type.description),
      membersOf(type).map((each) => entry(type, each)),
    );
    list.scrollTop = 0;
    return list;
  }
  function find() {
    const wanted = search.value.trim().toLowerCase();
    if (!wanted) return open("Query");
    const has = (name) => name.toLowerCase().includes(wanted);
    const matches = (type, member) =>
      has(`${type.name}.${member.name}`) || member.args?.some((each) => has(each.name));
    const members = listed.flatMap((type) =>
      membersOf(type)
        .filter((each) => matches(type, each))
        .map((each) => entry(type, each, true)),
    );
    const owners = listed
      .filter((type) => has(type.name))
      .map((type) =>
        h("article", null, h("code", null, typeLink(type)), h("p.muted", null, type.description)),
      );
    fill(
      list,
      owners,
      members,
      !owners.length && !members.length && muted("No type, field or argument has that name."),
    );
  }
  open("Query");
  const roots = h(
    "div.row",
    null,
    ROOTS.map((name) => h("button", { onclick: () => open(name) }, name)),
  );
  return h("div.stack", null, field("Find a type, field or argument", search), roots, list);
}

function example(types, root, member) {
  const given = (values) =>
    values
      .filter(isNeeded)
      .map((each) => `${each.name}: ${blank(each.type)}`)
      .join(", ");
  function blank(type) {
    if (type.ofType) return type.kind === "LIST" ? `[${blank(type.ofType)}]` : blank(type.ofType);
    const { name, inputFields, enumValues } = types.get(type.name);
    if (name === "ScopeInput") return '{userId: ""}';
    return inputFields
      ? `{${given(inputFields)}}`
      : (enumValues?.[0].name ?? (name === "Int" ? "1" : '""'));
  }
  function selection(type, indent) {
    const { fields } = types.get(named(type));
    const plain = fields?.filter(
      (each) => !types.get(named(each.type)).fields || ["nodes", "memory"].includes(each.name),
    );
    const lines = plain
      ?.slice(0, 6)
      .map((each) => `${indent}  ${each.name}${selection(each.type, `${indent}  `)}\n`);
    return lines ? ` {\n${lines.join("")}${indent}}` : "";
  }
  const passed = given(member.args);
  return `${root.name.toLowerCase()} {\n  ${member.name}${passed && `(${passed})`}${selection(member.type, "  ")}\n}`;
}
