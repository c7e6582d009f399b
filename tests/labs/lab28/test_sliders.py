from agentlab.course.lab28.scenario import sliders
from agentlab.display import table


def test_without_a_kernel_the_sliders_name_their_starting_values():
    def draw(price, share):
        return table([{"total": f"{price * share:g} euros"}])

    view = sliders(draw, price=(8, 0, 9, 1), share=(0.25, 0, 1, 0.01))
    for shown in (view.text, view.html):
        assert shown.index("price: 8, share: 0.25") < shown.index("2 euros")
