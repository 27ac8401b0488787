// The lists of users, groups and documents.
import { ask, PAGE } from "../api.js";
import { card, empty, h, link } from "../dom.js";
import { day, time } from "../format.js";
import { pagedTable } from "../table.js";
import { audience, SCOPE } from "./lists.js";

const USERS = `query($after: String) { users(first: 25, after: $after) { ${PAGE} nodes { id memoryCount lastActiveAt } } }`;
const GROUPS = `query($after: String) { groups(first: 25, after: $after) { ${PAGE} nodes { id memberCount memoryCount } } }`;
const DOCUMENTS = `query($scope: ScopeInput, $after: String) { documents(scope: $scope, first: 25, after: $after) {
  ${PAGE} nodes { id name occurredAt ${SCOPE} history { id } } } }`;

export const directory = () => Promise.all([userList(), groupList(), documentList()]);

async function userList() {
  const columns = {
    User: (user) => link("users", user.id),
    Memories: (user) => user.memoryCount.toLocaleString(),
    "Last active": (user) => time(user.lastActiveAt) ?? "–",
  };
  const [command, call] = ["graphsvc import", "recordTurns"].map((each) => h("code", null, each));
  const none = empty("No user has memories yet", command, " or ", call, " stores some.");
  const load = async (after) => (await ask(USERS, { after })).users;
  return card("Users", await pagedTable(columns, load, none));
}

async function groupList() {
  const columns = {
    Group: (group) => link("groups", group.id),
    Members: (group) => group.memberCount.toLocaleString(),
    "Shared memories": (group) => group.memoryCount.toLocaleString(),
  };
  const table = await pagedTable(columns, async (after) => (await ask(GROUPS, { after })).groups);
  return table.hasChildNodes() && card("Groups", table);
}

/** With no scope it lists all that the key can read, and gives nothing if there are none. */
export async function documentList(scope) {
  const columns = {
    Document: (each) => link("memory", each.id, each.name),
    "Seen by": (each) => audience(each.scope),
    Versions: (each) => each.history.length + 1,
    Latest: (each) => day(each.occurredAt),
  };
  const load = async (after) => (await ask(DOCUMENTS, { scope, after })).documents;
  const none = scope && empty("No documents", "Name an agent to see those that it shares.");
  const table = await pagedTable(columns, load, none);
  return table.hasChildNodes() && card("Documents", table);
}
