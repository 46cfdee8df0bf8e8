"""The code location that workspace.yaml and `det-pipeline ui` load."""

import dagster as dg

from det_pipeline.assets.definitions import build_definitions

definitions = dg.Definitions.merge(build_definitions(), dg.Definitions(executor=dg.in_process_executor))
