"""WebArena's task format, and a model that follows a plan in its grammar."""

import re


def arena_task(number, intent, site="shopping", start="", **evaluators):
    """`answers`, `url` and `html` give the three evaluators."""
    kinds = {"answers": "string_match", "url": "url_match", "html": "program_html"}
    return {
        "sites": [site],
        "task_id": number,
        "storage_state": None,
        "start_url": start or f"__{site.upper()}__",
        "intent": intent,
        "intent_template_id": number,
        "eval": {
            "eval_types": [kinds[name] for name in evaluators],
            "reference_answers": evaluators.get("answers"),
            "reference_url": evaluators.get("url", ""),
            "program_html": evaluators.get("html", []),
            "string_note": "There is no such plant.",
        },
    }


def page_test(url, locator="", **contents):
    return {"url": url, "locator": locator, "required_contents": contents}


class Planner:
    """A script for `ScriptedEndpoint`. In a plan's actions, {Name} stands for that control's id."""

    def __init__(self, plans):
        self.plans = plans

    def __call__(self, request):
        text = request.messages[-1]["content"]
        task = re.search("^OBJECTIVE: (.*)", text, re.MULTILINE)[1]
        plan, last = self.plans[task], text.rpartition("PREVIOUS ACTION: ")[2]
        ids = {name: id for id, name in reversed(re.findall(r"\[(\d+)\] \w+ '(.*?)'", text))}
        taken = [n for n, action in enumerate(plan, 1) if _was(action, last)]
        action = re.sub(r"\{([\w *]+)\}", lambda name: ids[name[1]], plan[max(taken, default=0)])
        return f"That comes next. ```{action}```"


def _was(action, last):
    name = re.search(r"\{([\w *]+)\}", action)
    return f"'{name[1]}'." in last if name else last.startswith(action.split()[0].partition("_")[0])
