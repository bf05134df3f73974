"""visgeo list"""

import json
from argparse import Namespace

from visgeo.benchmark import find, installed
from visgeo.report import terminal


def main(options: Namespace) -> None:
    """Runs `visgeo list`, which prints environments with their arguments."""
    for benchmark in map(find, options.environments or installed()):
        print(f"{benchmark.name} (scoring version {benchmark.scoring_version}): {benchmark.summary}\n")
        fields = benchmark.config.model_fields.items()
        rows = ([name, json.dumps(field.default), field.description] for name, field in fields)
        terminal.print_table(("argument", "default", "meaning"), rows)
        print()
        if benchmark.other_questions:
            questions = [[name, question.summary] for name, question in benchmark.questions.items()]
            terminal.print_table(("question", "asks"), questions)
            print()
