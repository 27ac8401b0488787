// What reminders and NOTIFY steps have sent.
import { ask, PAGE } from "../api.js";
import { about, action, filter, show } from "../controls.js";
import { card, empty, h, link, said } from "../dom.js";
import { badge, time } from "../format.js";
import { key } from "../key.js";
import { followRuns } from "../live.js";
import { pagedTable } from "../table.js";

const INBOX = `query($userId: String, $unread: Boolean!, $after: String) {
  notifications(userId: $userId, unread: $unread, first: 25, after: $after) {
    ${PAGE} nodes { id text at late readAt run { id scope { userId } workflow { name } } } } }`;
const MARK_READ = "mutation($id: ID!) { markRead(ids: [$id]) }";

export function inboxView({ signal }) {
  const [list, trouble] = [h("div"), h("div")];
  const refresh = () => list.firstChild?.refresh?.();
  const user = filter("userId", "User", present, { placeholder: "A whole id" });
  const unread = filter("unread", "Show", present, {
    options: Object.entries({ "": "All", yes: "Unread" }),
  });
  const markRead = (id) =>
    about(
      id,
      action("Mark read", trouble, () => ask(MARK_READ, { id }).then(refresh)),
    );
  const columns = {
    Notification: ({ text, late }) => [said(text), late && badge("LATE")],
    From: ({ run }) => link("runs", run.id, run.workflow.name),
    For: ({ run: { scope } }) => (scope.userId ? link("users", scope.userId) : "–"),
    Sent: ({ at }) => time(at),
    State: ({ id, readAt }) => (readAt ? "Read" : key.mayWrite ? markRead(id) : "Unread"),
  };
  function present() {
    const choice = { userId: user.value || null, unread: Boolean(unread.value) };
    const load = async (after) => (await ask(INBOX, { ...choice, after })).notifications;
    const none = empty("No notifications", "Reminders and NOTIFY steps send them.");
    show(list, () => pagedTable(columns, load, none));
  }
  present();
  followRuns(signal, refresh);
  const inbox = card("Newest first", h("div.row", null, user, unread), trouble, list);
  return h("div.page", null, h("h1", null, "Inbox"), inbox);
}
