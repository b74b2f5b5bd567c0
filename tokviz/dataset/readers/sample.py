"""The generated reviews that fill the Dataset page at first."""

import csv
import io
import random

from tokviz.dataset.readers.files import DataFile

_THINGS = ("The kettle", "This lamp", "The parcel", "The manual", "My second chair", "The reply", "The battery")
_REMARKS = (
    "came three days late", "works as it should", "was smaller than in the picture", "is unbelievably quiet",
    "stopped working after a week", "was worth the price", "smells of warm plastic", "looks good in the kitchen",
)  # fmt: skip
_ENDINGS = (".", ".", ".", ", to my surprise.", ", so I wrote to the shop.", ", and I would buy it again!")
# A few rows show what the page flags.
_ODD_ROWS = {17: "", 230: "Five stars 🤩🤩", 412: "Good lamp [SEP] bad cable <|endoftext|>", 977: "Late again 😡"}


def sample_file() -> DataFile:
    """2,000 rows, mostly short with a long tail, as real reviews are."""
    chance = random.Random(0)
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["id", "stars", "text"])
    for number in range(1, 2001):
        sentences = (
            f"{chance.choice(_THINGS)} {chance.choice(_REMARKS)}{chance.choice(_ENDINGS)}"
            for _ in range(round(chance.lognormvariate(1.4, 0.8)) or 1)
        )
        table.writerow([number, chance.randint(1, 5), _ODD_ROWS.get(number, " ".join(sentences))])
    return DataFile("generated-sample.csv", text.getvalue().encode())
