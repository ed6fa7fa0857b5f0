"""A modem that redials at most three times in a tick.

Regelum rejects the loop on `dial`, because C2* ignores that `Attempts` counts down. Import it,
remove `option refine = false;`, and Tickproof proves that every tick ends.
"""

import random

import regelum as rg

MAX_ATTEMPTS = 3


class Modem(rg.Node):
    class State(rg.NodeState):
        connected: bool = rg.var(init=False)

    def update(self) -> State:
        return self.State(connected=random.random() < 0.4)


class Attempts(rg.Node):
    class Inputs(rg.NodeInputs):
        connected: bool = rg.src(Modem.State.connected)

    class State(rg.NodeState):
        left: int = rg.var(init=MAX_ATTEMPTS, domain=range(MAX_ATTEMPTS + 1))

    def update(self, inputs: Inputs, previous: State) -> State:
        if inputs.connected or previous.left == 0:
            return self.State(left=MAX_ATTEMPTS)
        return self.State(left=previous.left - 1)


class Uplink(rg.Node):
    class State(rg.NodeState):
        sent: int = rg.var(init=0)

    def update(self, previous: State) -> State:
        return self.State(sent=previous.sent + 1)


def build() -> rg.PhasedReactiveSystem:
    dial = rg.Phase(
        "dial",
        nodes=(Modem(), Attempts()),
        transitions=(
            rg.If(rg.V(Modem.State.connected), "send"),
            rg.ElseIf(rg.V(Attempts.State.left) > 0, "dial"),
            rg.Else(rg.terminate),
        ),
        is_initial=True,
    )
    send = rg.Phase("send", nodes=(Uplink(),), transitions=(rg.Goto(rg.terminate),))
    return rg.PhasedReactiveSystem(phases=[dial, send])


if __name__ == "__main__":
    system = build()
    system.run(10)
    print(system.snapshot())
