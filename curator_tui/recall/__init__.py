"""Finding entries and handing them to an agent.

`recall.py` chooses the entries for a task, through `search/`, and `wording.py` puts them in words.
`conversation.py` does the same for each event of an agent's hook.
"""
