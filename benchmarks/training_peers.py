"""TRL's trainers, given the same tokens, tools and trained weights, for `training.py`."""

import asyncio

import torch
import trl
from datasets import Dataset
from peft import LoraConfig
from transformers import AutoModelForCausalLM, AutoTokenizer, TrainerCallback
from trl.chat_template_utils import qwen3_template

from footwork.core.records import ToolCall
from footwork.envs.research.tools import TOOLS

# Footwork's ChatML, from messages in the shape that TRL's tool loop uses.
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ 'user' if m.role == 'tool' else m.role }}\n"
    "{% if m.role == 'tool' %}<tool_response>\n{{ m.content }}\n</tool_response>"
    "{% else %}{{ m.content or '' }}{% endif %}"
    "{% for call in m.tool_calls or [] %}<tool_call>{{ call.function | tojson }}</tool_call>"
    "{% endfor %}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def run(kind, job, rows, peer, batch, stamp, options, **more):
    """The time at which each update ended."""
    precision, size = peer.split("-")
    dtype, times = torch.bfloat16 if precision == "bfloat16" else torch.float32, []
    model = AutoModelForCausalLM.from_pretrained(job.student, dtype=dtype)
    model.get_input_embeddings().requires_grad_(False)
    tokenizer = AutoTokenizer.from_pretrained(job.student)
    tokenizer.chat_template, tokenizer.response_template = TEMPLATE, qwen3_template

    class Timing(TrainerCallback):
        def on_step_end(self, *_, **__):
            stamp(times)

    config = getattr(trl, f"{kind}Config")(
        job.output,
        use_cpu=not torch.cuda.is_available(),
        bf16=precision == "mixed",
        activation_checkpointing=False,
        per_device_train_batch_size=int(size),
        gradient_accumulation_steps=batch // int(size),
        save_strategy="no",
        logging_strategy="no",
        report_to="none",
        disable_tqdm=True,
        **options,
    )
    lora = LoraConfig(r=16, lora_alpha=32, target_modules="all-linear", task_type="CAUSAL_LM")
    getattr(trl, f"{kind}Trainer")(
        model,
        args=config,
        train_dataset=Dataset.from_list(rows),
        processing_class=tokenizer,
        peft_config=lora if job.settings.method == "lora" else None,
        callbacks=[Timing()],
        **more,
    ).train()
    return times


def sft(job, sequences, peer, stamp):
    def labelled(sequence):
        taught = set(sequence.supervised)
        labels = [token if at in taught else -100 for at, token in enumerate(sequence.ids)]
        return {"input_ids": sequence.ids, "labels": labels}

    rows, options = list(map(labelled, sequences)), {"num_train_epochs": 2, "max_length": None}
    return run("SFT", job, rows, peer, job.settings.batch_size, stamp, options)


def grpo(job, settings, tasks, new_environment, peer, stamp):
    by_id = {task.id: task for task in tasks}

    class Tools:
        def reset(self, task, **_):
            self._environment = new_environment()
            asyncio.run(self._environment.reset(by_id[task]))

        def _call(self, name, **arguments):
            call = ToolCall(name=name, arguments=arguments)
            return asyncio.run(self._environment.execute(call)).text

        def search(self, query: list[str]) -> str:
            """Search.

            Args:
                query: Words.
            """
            return self._call("search", query=query)

        def visit(self, url: str, goal: str) -> str:
            """Read.

            Args:
                url: A page.
                goal: What to look for.
            """
            return self._call("visit", url=url, goal=goal)

    system = {"role": "system", "content": job.prompts.render("research_agent", tools=TOOLS)}
    rows = [
        {"prompt": [system, {"role": "user", "content": task.instruction}], "task": task.id}
        for task in tasks
    ]
    options = {
        "max_steps": settings.steps,
        "num_generations": settings.group_size,
        "learning_rate": settings.learning_rate,
        "loss_type": "dapo",
        "epsilon_high": settings.clip_high,
        "shuffle_dataset": False,
        "max_completion_length": job.agent.context_tokens,
        "generation_kwargs": {"max_new_tokens": job.agent.max_turn_tokens},
        "max_tool_calling_iterations": job.agent.max_steps - 1,
    }
    return run(
        "GRPO",
        job,
        rows,
        peer,
        settings.groups * settings.group_size,
        stamp,
        options,
        environment_factory=Tools,
        reward_funcs=lambda completions, **_: [n % 2 for n in range(len(completions))],
    )
