"""Lab 10: a question on each night's trace, to answer before writing the fix."""

from agentlab.checking import Question
from agentlab.display import View
from agentlab.display.quiz import quiz_view

DIAGNOSES = {
    "Monday": Question(
        "Why does the reviewer never approve?",
        right=(
            "Each fix pushes out another answer",
            "Four answers do not fit in the client's 30 words. Step 6 is step 2 again, word for "
            "word, and from there the run only repeats.",
        ),
        wrong={
            "The soloist ignores the reviews": "Read step 4. It adds the answer that was missing.",
            "The reviewer asks for answers that the draft has": "Step 2 omits the honey.",
        },
    ),
    "Tuesday": Question(
        "Why was there no writing and no editing?",
        right=(
            "The loop treated a word in a fact as its stop signal",
            "The second fact in step 2 says TERMINATE, and the loop looks for that word anywhere.",
        ),
        wrong={
            "The researcher decided that the work was finished": "Read step 2. It lists facts, "
            "and makes no claim about the job.",
            "The call to the writer failed, so the loop used the notes instead": "No step is an "
            "error. The writer was never called.",
        },
    ),
    "Wednesday": Question(
        "What filled the model's context window?",
        right=(
            "Old drafts, sent again in every call",
            "The output tokens stay the same, and the input grows by about one draft each turn.",
        ),
        wrong={
            "The post, which grew with each change": "Compare the output tokens of the first draft "
            "and the last.",
            "The client's many requests": "Each is about six tokens. The input rises by about a "
            "hundred each turn.",
        },
    ),
    "Thursday": Question(
        "At which step could code first have known that the handoffs were going in a circle?",
        right=(
            "Step 5",
            "It names the money desk, which has already had this question and passed it on.",
        ),
        wrong={
            "Step 3, the second handoff": "Two handoffs can be fine. The next desk might know.",
            "Step 9, when the same route is complete twice": "By then you have paid for a "
            "second round. Which step first names a desk that was already asked?",
        },
    ),
}


def diagnose(night: str) -> View:
    return quiz_view([DIAGNOSES[night]])
