# The project is found through DET_PIPELINE_CONFIG.
load_from:
  - python_module:
      module_name: det_pipeline.assets.location
      location_name: det_pipeline
