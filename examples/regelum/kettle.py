"""A kettle: continuous water temperature, and a thermostat that samples it twice a second.

The ODE becomes a node without a body, so the `assert` is proved for any temperature.
"""

from enum import Enum

import regelum as rg

FULL_POWER = 2000.0


class Mode(Enum):
    HEATING = "heating"
    RESTING = "resting"


class Water(rg.ODENode):
    class Inputs(rg.NodeInputs):
        power: float = rg.src("Thermostat.power")

    class State(rg.NodeState):
        celsius: float = rg.var(init=20.0)

    def dstate(self, inputs: Inputs, state: State) -> State:
        return self.State(celsius=(inputs.power - 4.0 * (state.celsius - 20.0)) / 4200.0)


class Thermostat(rg.Node):
    class Inputs(rg.NodeInputs):
        celsius: float = rg.src(Water.State.celsius)

    class State(rg.NodeState):
        mode: Mode = rg.var(init=Mode.RESTING)
        power: float = rg.var(init=0.0)

    def __init__(self, target: float) -> None:
        self.target = target

    def update(self, inputs: Inputs, previous: State) -> State:
        shortfall = self.target - inputs.celsius
        mode = previous.mode
        if shortfall > 2.0:
            mode = Mode.HEATING
        elif shortfall <= 0.0:
            mode = Mode.RESTING
        power = min(FULL_POWER, 400.0 * shortfall) if mode is Mode.HEATING else 0.0
        assert 0.0 <= power <= FULL_POWER
        return self.State(mode=mode, power=power)


def build() -> rg.PhasedReactiveSystem:
    control = rg.Phase(
        "control",
        nodes=(Thermostat(target=80.0, dt="0.5"),),
        transitions=(rg.Goto("heat"),),
        is_initial=True,
    )
    heat = rg.Phase(
        "heat",
        nodes=(rg.ODESystem(nodes=(Water(),), dt="0.1"),),
        transitions=(rg.Goto(rg.terminate),),
    )
    return rg.PhasedReactiveSystem(phases=[control, heat])


if __name__ == "__main__":
    system = build()
    system.run(100)
    print(system.snapshot())
