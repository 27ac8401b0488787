export type { ClientOptions, Page } from "./base.js";
export { Client } from "./client.js";
export * from "./errors.js";
export type {
  ActionInput as Action,
  AgentFragment as Agent,
  CheckpointFragment as Checkpoint,
  ContextFragment as Context,
  DeliveryFragment as Delivery,
  EntityFragment as Entity,
  HookFragment as Hook,
  KeyFragment as Key,
  MemoryFilter as Filter,
  MemoryFragment as Memory,
  MemoryInput as NewMemory,
  NotificationFragment as Notification,
  RunFragment as Run,
  ScopeInput as Scope,
  ThreadFragment as Thread,
  ThreadInfoFragment as ThreadInfo,
  TriggerFragment as Trigger,
  TurnInput as Turn,
  UserFragment as User,
  WorkflowFragment as Workflow,
} from "./generated.js";
export type { Subscription } from "./subscriptions.js";
export type { Step } from "./workflows.js";
