"""Each command's arguments. ``{name}`` stands for an attribute of a `Sample`."""

COMMANDS = {
    "list": "",
    "info": "{arff}",
    "cite": "{name}",
    "cache clear": "{name}",
    "fetch": "{name}",
    "verify": "{name}",
    "cache": "",
    "mirror": "{folder}/mirror {name}",
    "registry add": "{arff} --name added --out {folder}/specs --overwrite",
    "registry check": "{name}",
    "describe": "{arff}",
    "audit": "{csv} --labels label*",
    "plot": "{name} --out {folder}/plot.png --overwrite",
    "folds": "{name} --out {folder}/folds.csv --overwrite",
    "export": "{name} --folds 3 --out {folder}/export --overwrite",
    "evaluate": "{name} {scores_csv}",
    "bench": "{name} --learners br --out {folder}/bench",
    "report": "{results_folder}",
}
# Its time is the hosts', and benchmarks make no request.
NOT_TIMED = ("registry links",)
