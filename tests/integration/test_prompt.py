PROMPT = """query($s: ScopeInput!, $session: SessionInput) {
  prompt(scope: $s, query: "Where is the ladder?", session: $session) {
    text sections { name text } context { text } } }"""
SAVE = "mutation($a: AgentInput!) { saveAgent(agent: $a) { id name systemPrompt tools } }"


def sections(prompt):
    return {section["name"]: section["text"] for section in prompt["sections"]}


def test_a_cold_start_is_tiny(api, user, uid):
    assert api.call(PROMPT, s=user)["text"] == "You are an AI agent.\n\nYou have no tools."
    prompt = api.call(PROMPT, s={"agentId": uid}, session={"permissions": [], "budget": ""})
    assert sections(prompt) == {"IDENTITY": f"You are {uid}.", "CAPABILITY": "You have no tools."}


def test_a_prompt_has_all_five_sections_in_order(api, uid):
    agent = {"id": uid, "name": "Porter", "systemPrompt": "Be brief.", "tools": ["find", "fetch"]}
    assert api.call(SAVE, a=agent | {"description": "You mind the shed."}) == agent
    api.remember({"agentId": uid}, "The ladder is behind the shed")
    session = {"budget": "5 credits", "permissions": ["read", "write\nall"], "accounts": ["ops"]}
    prompt = api.call(PROMPT, s={"agentId": uid, "userId": uid}, session=session)
    assert "The ladder is behind the shed" in prompt["context"]["text"]
    assert list(sections(prompt).items()) == [
        ("IDENTITY", "You are Porter. You mind the shed."),
        ("PERSONA", "Be brief."),
        ("MEMORY", prompt["context"]["text"]),
        ("SESSION", "Budget: 5 credits\nPermissions: read, write all\nAccounts: ops"),
        ("CAPABILITY", "You can use these tools: find, fetch."),
    ]
    assert prompt["text"] == "\n\n".join(sections(prompt).values())


def test_saving_again_replaces_the_definition(api, uid):
    api.call(SAVE, a={"id": uid, "name": "Old", "systemPrompt": "Shout.", "tools": ["x"]})
    api.call(SAVE, a={"id": uid, "name": "New"})
    assert api.call(PROMPT, s={"agentId": uid})["text"] == "You are New.\n\nYou have no tools."
