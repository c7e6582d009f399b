from agentlab.core import assistant, user
from agentlab.workshop.authoring.samples import right, wrong


@right("summarise")
def with_a_system_prompt(model, text, max_words):
    return model.ask(text, system=f"You write summaries. Word limit: {max_words}. Summarize.")


@right("summarise")
def limit_last(model, text, max_words):
    return model.chat([user(f"{text}\n\nGive me a summary in under {max_words} words.")]).text


@wrong("summarise", fails="states_the_limit", hard_coded=True)
def always_ten_words(model, text, max_words):
    return model.ask(f"Summarise this in at most 10 words: {text}")


@wrong("summarise", fails="sends_the_text")
def no_f_string(model, text, max_words):
    return model.ask("Summarise this in at most {max_words} words: {text}")


@wrong("summarise", fails="sends_the_text")
def never_asks_for_a_summary(model, text, max_words):
    return model.ask(f"Translate this in at most {max_words} words: {text}")


@wrong("summarise", fails="returns_the_reply")
def prints_it(model, text, max_words):
    print(model.ask(f"Summarise this in at most {max_words} words: {text}"))


@wrong("summarise", fails="returns_the_reply")
def cuts_the_reply(model, text, max_words):
    return " ".join(limit_last(model, text, max_words).split()[:max_words])


@right("take_turn")
def on_a_copy(model, history, text):
    messages = list(history)
    messages.append(user(text))
    messages.append(assistant(model.chat(messages).text))
    return messages


@wrong("take_turn", fails="sends_everything")
def forgets(model, history, text):
    return [*history, user(text), assistant(model.ask(text))]


@wrong("take_turn", fails="sends_everything", hard_coded=True)
def always_ada(model, history, text):
    messages = [user("My name is Ada."), user(text)]
    return [*messages, model.chat(messages).message]


@wrong("take_turn", fails="returns_longer_history")
def keeps_the_whole_reply(model, history, text):
    messages = [*history, user(text)]
    return [*messages, model.chat(messages)]


@wrong("take_turn", fails="leaves_history_alone")
def appends(model, history, text):
    history.append(user(text))
    history.append(model.chat(history).message)
    return history


@wrong("take_turn", fails="sends_everything")
def sends_the_last_ten(model, history, text):
    return [*history, user(text), model.chat([*history[-10:], user(text)]).message]
