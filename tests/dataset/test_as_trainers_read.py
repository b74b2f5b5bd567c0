"""A file's lengths and learned tokens, against what TRL's own trainers make of the same rows."""

import copy
from collections import Counter

import datasets
import pytest
from tokenizers import processors

import tokviz
from tests.support.data_files import jsonl
from tests.support.quick import import_torch
from tests.support.running import SMOL, execute, library, since_v5
from tests.support.tiny_models import tiny_config, tiny_model
from tests.support.trl_templates import TEMPLATES
from tokviz.case import settings_only
from tokviz.checkpoints import Reference, load
from tokviz.dataset.lengths.script import settings_script
from tokviz.dataset.lengths.survey import survey
from tokviz.dataset.readers.data import open_data
from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.table import ReadOptions

import_torch()
trl = pytest.importorskip("trl", reason="needs trl: run the tests without --no-torch")
pytestmark = since_v5
BOS = "<|im_start|>"
TEMPLATE = (
    "{{ 'Today is ' + day if day }}{{ tools | tojson if tools }}"
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
ENDINGS = [(" They are sweet.", " Those are sour, I think."), (" I do", " I do not"), (" unbelievable", " unbeliever")]


def say(role, content):
    return {"role": role, "content": content}


def shapes(n):
    """For each shape, a row and the trainers that read it."""
    good, bad = ENDINGS[n]
    asked = [say("user", "Name a fruit"), say("assistant", "A plum" + " again" * 9 * n), say("user", "And?")]
    one, other, text = [say("assistant", good.strip())], [say("assistant", bad.strip())], "Plums?" + " Yes." * n
    dialogue = f"\n\nHuman: Name a fruit\n\nAssistant: {asked[1]['content']}\n\nHuman: And?\n\nAssistant:"
    variables = {"chat_template_kwargs": {"day": "a long Monday " * n}}
    tools = {"tools": [{"type": "function", "function": {"name": "look_up"}}]}
    return {
        "texts": ({"text": text}, "SFT"),
        "texts, some with BOS or EOS": ({"text": [BOS + text, text + "<|im_end|>", text][n]}, "SFT"),
        "a completion": ({"prompt": text + " " * n, "completion": good}, "SFT"),
        "a completion after BOS": ({"prompt": BOS * (n % 2) + text, "completion": good}, "SFT"),
        "a prompt with answers": ({"prompt": asked, "completion": one}, "SFT"),
        "a completion of several turns": ({"prompt": asked[:1], "completion": asked[1:] + one}, "SFT"),
        "template variables and tools": ({"prompt": asked, "completion": one, **variables, **tools}, "SFT"),
        "a completion beside messages": ({"prompt": asked, "completion": one, "messages": asked[:2]}, "SFT"),
        "labelled texts": ({"prompt": text, "completion": good, "label": n > 0}, "KTO"),
        "labelled chats": ({"prompt": asked, "completion": one, "label": n > 0}, "KTO"),
        "pairs of texts": ({"prompt": BOS * (n % 2) + text, "chosen": good, "rejected": bad}, "DPO Reward"),
        "pairs of chats": ({"prompt": asked, "chosen": one, "rejected": other, **variables}, "DPO Reward"),
        "hh-rlhf as texts": ({"chosen": dialogue + good, "rejected": dialogue + bad}, "DPO Reward"),
        "hh-rlhf as chats": ({"chosen": asked + one, "rejected": asked + other}, "DPO Reward"),
        "chats that part early": ({"chosen": asked + one, "rejected": asked[:1] + other}, "DPO"),
    }


@pytest.fixture(scope="module")
def tokenizer():
    """It adds a BOS, as Llama's does."""
    made = copy.deepcopy(library("demo:bpe"))
    made.add_special_tokens({"bos_token": BOS, "eos_token": "<|im_end|>", "pad_token": "<|pad|>"})
    made.backend_tokenizer.post_processor = processors.TemplateProcessing(
        single=f"{BOS} $A", special_tokens=[(BOS, made.bos_token_id)]
    )
    made.chat_template = TEMPLATE
    return made


def config_of(tokenizer, **more):
    ids = {name: getattr(tokenizer, name) for name in ("bos_token_id", "eos_token_id", "pad_token_id")}
    return tiny_config("llama", vocab_size=len(tokenizer), architectures=["LlamaForCausalLM"], **ids, **more)


@pytest.fixture(scope="module")
def folder(tokenizer, tmp_path_factory):
    path = tmp_path_factory.mktemp("llama")
    tokenizer.save_pretrained(path)
    config_of(tokenizer).save_pretrained(path)
    return path


@pytest.fixture
def trainer(tokenizer, tmp_path):
    def build(kind, rows, tokenizer=tokenizer, **options):
        head = "SequenceClassification" if kind == "Reward" else "CausalLM"
        model = tiny_model(config_of(tokenizer, num_labels=1), f"AutoModelFor{head}")
        options = {"max_length": None, "use_cpu": True, "bf16": False, "report_to": "none"} | options
        return getattr(trl, f"{kind}Trainer")(
            model,
            args=getattr(trl, f"{kind}Config")(str(tmp_path), **options),
            train_dataset=datasets.Dataset.from_list(rows),
            processing_class=tokenizer,
            **({"ref_model": copy.deepcopy(model)} if kind in ("DPO", "KTO") else {}),
        )

    return build


@pytest.fixture
def trained(trainer):
    """For each row that a trainer keeps, each side's length and how many of its tokens are learned."""

    def prepare(kind, *arguments, **options):
        data = trainer(kind, *arguments, **options).train_dataset
        if kind == "SFT":
            return [[(len(row["labels"]), sum(label != -100 for label in row["labels"][1:]))] for row in data]
        sides = ["completion_ids"] if kind == "KTO" else ["chosen_ids", "rejected_ids"]
        return [[(len(row.get("prompt_ids", []) + row[side]), len(row[side])) for side in sides] for row in data]

    return prepare


def measured(checkpoint, rows, **keys):
    keys = {"checkpoint": str(checkpoint), **keys}
    data = open_data([DataFile("a.jsonl", jsonl(rows).encode())], ReadOptions())
    return survey(data, load(Reference.of(settings_only(keys))), keys, lambda *_: None)


def found(result, max_length=None):
    return {each.finding.code: each.finding for each in result.findings(max_length)}


@pytest.mark.parametrize("name", shapes(0))
def test_a_shape_has_the_lengths_and_the_learned_tokens_of_its_trainers(name, folder, trained):
    rows = [shapes(n)[name][0] for n in range(3)]
    result = measured(folder, rows, task="train")
    for kind in shapes(0)[name][1].split():
        real = trained(kind, rows)
        assert result.tally.sizes.counts == Counter(max(sides)[0] for sides in real)
        if kind != "Reward":
            assert result.tally.learned == sum(learned for sides in real for _, learned in sides)
    script = execute(settings_script(result, result.costs(999, 2, None), result.tally.checker.case))
    made = script["tokenize"](datasets.Dataset.from_list(rows)[:])["input_ids"]
    assert sorted(map(len, made)) == sorted(length for sides in real for length, _ in sides)
    assert not {"double-bos", "eos-not-learned", "answer-not-learned", "prompts-differ"} & found(result).keys()


@pytest.mark.parametrize("name", ["a prompt with answers", "labelled chats", "hh-rlhf as texts", "hh-rlhf as chats"])
def test_the_rows_with_nothing_to_learn_are_those_that_the_trainer_drops(name, folder, trained):
    rows, kind = [shapes(n)[name][0] for n in range(3)], shapes(0)[name][1].split()[0]
    result = measured(folder, rows)
    prompt = max(length - learned for sides in trained(kind, rows) for length, learned in sides)
    for max_length, dropped in ((prompt, 1), (prompt + 1, 0)):
        assert len(trained(kind, rows, max_length=max_length)) == len(rows) - dropped
        assert getattr(found(result, max_length).get("nothing-to-learn"), "count", 0) == dropped
    assert found(result, 5)["nothing-to-learn"].count == len(rows)
    assert "boundary-merge" not in found(result)


@pytest.mark.parametrize("name", ["a prompt with answers", "hh-rlhf as chats", "hh-rlhf as texts"])
def test_a_published_chat_model_learns_what_its_trainer_learns(name, trained):
    rows, kind = [shapes(n)[name][0] for n in range(3)], shapes(0)[name][1].split()[0]
    real = trained(kind, rows, copy.deepcopy(library(SMOL)))
    assert measured(SMOL, rows).tally.learned == sum(learned for sides in real for _, learned in sides)


@pytest.mark.parametrize("name", ["smollm3", "nemotron_3_nano", "qwen3_6_training"])
def test_a_completion_starts_where_the_trainer_starts_it_though_the_template_opens_a_thought(
    name, folder, tokenizer, trained
):
    thinking = copy.deepcopy(tokenizer)
    thinking.chat_template = TEMPLATES[name]
    rows = [shapes(1)["a prompt with answers"][0]]
    (((length, learned),),) = trained("SFT", rows, thinking)
    result = measured(folder, rows, chat_template=TEMPLATES[name])
    assert (result.lengths.longest, result.tally.learned) == (length, learned)


def test_whole_chats_learn_what_the_assistant_only_loss_does(folder, tokenizer, trained):
    marked = copy.deepcopy(tokenizer)
    marked.chat_template = TEMPLATE.replace(
        "{{ m.content }}<|im_end|>",
        "{% if m.role == 'assistant' %}{% generation %}{{ m.content }}<|im_end|>{% endgeneration %}"
        "{% else %}{{ m.content }}<|im_end|>{% endif %}{{ '' }}",
    )
    rows = [{"messages": shapes(n)["hh-rlhf as chats"][0]["chosen"]} for n in range(3)]
    real = [side for (side,) in trained("SFT", rows, marked, assistant_only_loss=True)]
    tally = measured(folder, rows, chat_template=marked.chat_template).tally
    assert (tally.sizes.counts, tally.learned) == (Counter(each[0] for each in real), sum(each[1] for each in real))


def test_what_the_notes_say_of_trl_is_so(tokenizer, trainer, trained):
    def length(row):
        return trained("SFT", [row])[0][0][0]

    chat = [say("user", "Hi"), say("assistant", "Hello")]
    sharegpt = {"conversations": [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Hello"}]}
    assert "<|im_start|>gpt" in tokenizer.decode(trainer("SFT", [sharegpt]).train_dataset[0]["input_ids"])
    assert length({"messages": chat, "system": "Be kind."}) == length({"messages": chat})
    assert length({"instruction": "Hi", "output": "Hello", "text": "A"}) == length({"text": "A"})
    muted = {"prompt": chat[:1], "completion": [chat[1] | {"weight": 0}]}
    assert trained("SFT", [muted]) == trained("SFT", [{"prompt": chat[:1], "completion": chat[1:]}])


def test_a_trainer_cuts_on_its_own_side_and_not_on_the_tokenizers(tokenizer, trainer):
    left = copy.deepcopy(tokenizer)
    left.truncation_side = "left"
    rows = [{"prompt": "Plums?", "chosen": " Yes" + " indeed" * 20, "rejected": " No" + " indeed" * 20}]
    codes = [
        {each.code for each in tokviz.audit(trainer("DPO", rows, left, max_length=12, truncation_mode=mode)).findings}
        for mode in ("keep_start", "keep_end")
    ]
    assert ["chosen-equals-rejected" in each for each in codes] == [False, True]


def test_the_pairs_that_a_reward_trainer_drops_are_counted(trainer):
    rows = [{"prompt": "the sky", "chosen": " is" + " blue" * size, "rejected": " no"} for size in (1, 1, 1, 60)]
    found = {each.code: each.message for each in tokviz.audit(trainer("Reward", rows, max_length=32)).findings}
    assert "dropped 1 of 4 rows" in found["rows-dropped"]
