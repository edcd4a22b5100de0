"""The independent routes to a Bayes factor, which check each other."""

from crossbf.audits.bayesfactor import InR
from crossbf.audits.exact import Exact
from crossbf.audits.route import Route
from crossbf.audits.sampled import Bridge, Calibration, SavageDickey, ShareOfDraws

# By the name that a config uses, in the order of a report.
ROUTES: dict[str, type[Route]] = {
    route.name: route for route in (Exact, SavageDickey, ShareOfDraws, Bridge, InR, Calibration)
}
