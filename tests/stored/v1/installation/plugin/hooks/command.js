// `model-guard init` writes the guard's absolute path into its copy of this file.
export const GUARD = "agent-model-guard"
