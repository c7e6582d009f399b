"""Answers written from the learner's notebook alone."""
# ruff: noqa: RUF005  (a beginner joins lists with +)

from agentlab.core import user
from agentlab.workshop.authoring.samples import right, wrong


@right("summarise")
def summarise(model, text, max_words):
    return model.ask(f"Summarise this in at most {max_words} words:\n\n{text}")


@right("summarise")
def limit_last(model, text, max_words):
    return model.ask(f"{text}\n\nPlease summarize the above. Use no more than {max_words} words.")


@right("summarise")
def hyphenated(model, text, max_words):
    return model.ask(f"Write a {max_words}-word summary of this text: {text}")


@right("summarise")
def labelled(model, text, max_words):
    return model.chat(
        [user(f"Summarise the text. Max words: {max_words}\nText: {text}")]
    ).message.content


@right("summarise")
def or_less(model, text, max_words):
    return model.ask(f"Summarise {text} in {max_words} words or less")


@wrong("summarise", fails="sends_the_text")
def no_f_string(model, text, max_words):
    return model.ask("Summarise this in at most {max_words} words:\n\n{text}")


@wrong("summarise", fails="returns_the_reply")
def prints(model, text, max_words):
    print(model.ask(f"Summarise this in at most {max_words} words:\n\n{text}"))


@right("take_turn")
def take_turn(model, history, text):
    messages = history + [user(text)]
    return messages + [model.chat(messages).message]


@right("take_turn")
def copy_and_append(model, history, text):
    new = list(history)
    new.append(user(text))
    new.append(model.chat(new).message)
    return new


@wrong("take_turn", fails="returns_longer_history")
def whole_reply(model, history, text):
    messages = history + [user(text)]
    return messages + [model.chat(messages)]


@wrong("take_turn", fails="sends_everything")
def bare_text(model, history, text):
    messages = history + [text]
    return messages + [model.chat(messages).message]


@wrong("take_turn", fails="leaves_history_alone")
def plus_equals(model, history, text):
    history += [user(text)]
    return history + [model.chat(history).message]
