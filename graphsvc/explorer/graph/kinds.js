// Each kind of node: how it is drawn, what the panel shows of it, and how it is expanded.
import { MEMORY_KINDS } from "./memory-kinds.js";
import { WORKFLOW_KINDS } from "./workflow-kinds.js";

export const KINDS = { ...WORKFLOW_KINDS, ...MEMORY_KINDS };
