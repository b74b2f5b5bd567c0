"""Print the JSON schema of all that Python and the browser say to each other. `npm run build` makes types of it."""

import json
from functools import reduce
from operator import or_
from typing import get_args, get_type_hints

from pydantic import ConfigDict, create_model

from tokviz.ui.actions import COMMON
from tokviz.ui.inbox import Outbox
from tokviz.ui.pages import PAGES
from tokviz.ui.workbench import Screen
from tokviz.views.exports.html import Exported

pages = {name: get_args(get_type_hints(page.results)["return"])[0] for name, page in PAGES.items()}
actions = reduce(or_, [*COMMON, *(action for page in PAGES.values() for action in page.actions)])
protocol = create_model(
    "Protocol",
    __config__=ConfigDict(use_attribute_docstrings=True),
    action=actions,
    outbox=Outbox,
    screen=Screen,
    exported=Exported,
    **pages,
)
print(json.dumps(protocol.model_json_schema()))
