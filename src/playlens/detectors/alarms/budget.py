"""What good footage says of the false alarms to come."""

from dataclasses import dataclass

from scipy.special import gammaincinv

PRIOR_ALARMS = 0.5  # the weight of the tail fit, beside the alarms that were counted
CONFIDENCE = 0.95
PROMISED = 2  # times the budget: the most that the interval may reach for the rate to be promised


@dataclass(frozen=True)
class FalseAlarms:
    """`counted` in `hours` of held-out footage, by thresholds set for `budget` an hour."""

    counted: int
    hours: float
    budget: float | None = None

    @property
    def per_hour(self) -> float:
        """The budget, moved towards the count as far as the footage's length warrants."""
        if self.budget is None:
            return self.counted / self.hours
        return (self.counted + PRIOR_ALARMS) / (self.hours + PRIOR_ALARMS / self.budget)

    @property
    def interval(self) -> tuple[float, float]:
        """Garwood's, from the count alone; it always holds `per_hour`."""
        tail = (1 - CONFIDENCE) / 2
        low = gammaincinv(self.counted, tail) / self.hours if self.counted else 0
        high = gammaincinv(self.counted + 1, 1 - tail) / self.hours
        return float(min(low, self.per_hour)), float(max(high, self.per_hour))

    @property
    def hours_short(self) -> float:
        """The further footage that, with no alarm in it, would let the budget be promised."""
        if self.budget is None:
            return 0
        return max(0, self.hours * (self.interval[1] / (PROMISED * self.budget) - 1))
