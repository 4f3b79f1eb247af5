"""Lets the `compare` binary call the functions of one script in this folder.

A request is a line of JSON, `[function, keyword arguments]`, and its reply a line with the result.
"""

import importlib
import json
import os
import sys


def main() -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a peer prints must stay out of the replies
    script = importlib.import_module(sys.argv[1])
    for request in sys.stdin:
        function, arguments = json.loads(request)
        result = getattr(script, function)(**arguments)
        print(json.dumps(result, default=lambda array: array.tolist()), file=replies, flush=True)


if __name__ == "__main__":
    main()
