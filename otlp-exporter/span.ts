// One observation becomes one span, named by OpenTelemetry's conventions for generative AI where they have a name.
import { ATTR_ERROR_TYPE } from '@opentelemetry/semantic-conventions'
import * as names from '@opentelemetry/semantic-conventions/incubating'
import {
  type Attribute,
  costInUsd,
  count,
  forEachField,
  forNames,
  hasFailed,
  type OtlpSpan,
  placeOf,
  snakeCase,
} from '../langfuse-exporter/otlp/span.ts'
import type { Observation, ObservationKind } from '../protocol/exporters/contract.ts'

type Fields = Observation['fields']
type Add = (name: string, value: unknown) => void

const operations = new Map<ObservationKind, string>([
  ['execution_finished', names.GEN_AI_OPERATION_NAME_VALUE_INVOKE_AGENT],
  ['model_usage', names.GEN_AI_OPERATION_NAME_VALUE_CHAT],
  ['tool_call_finished', names.GEN_AI_OPERATION_NAME_VALUE_EXECUTE_TOOL],
])

/** The providers that agents spell otherwise than the conventions do. */
const providers = new Map<unknown, string>([
  ['amazon-bedrock', names.GEN_AI_PROVIDER_NAME_VALUE_AWS_BEDROCK],
  ['google', names.GEN_AI_PROVIDER_NAME_VALUE_GCP_GEMINI],
  ['google-vertex', names.GEN_AI_PROVIDER_NAME_VALUE_GCP_VERTEX_AI],
  ['mistral', names.GEN_AI_PROVIDER_NAME_VALUE_MISTRAL_AI],
  ['xai', names.GEN_AI_PROVIDER_NAME_VALUE_X_AI],
])

const ownNames = ['projectRef', 'planRef', 'attemptRef', 'executionRef', 'parentExecutionRef', 'projectName'] as const

const ownKey = forNames((name) => `planhouse.${snakeCase(name)}`)

/** These go under the conventions' names or as the cost, and not also under their own. */
const conventionalFields = new Set([
  'toolName',
  'provider',
  'model',
  'inputTokens',
  'outputTokens',
  'reasoningTokens',
  'cacheReadTokens',
  'cacheWriteTokens',
  'inputCacheBasis',
  'costAmount',
  'costCurrency',
])

/** Returns undefined for what is not an observation of contract 1. */
export function toSpan(observation: Observation): OtlpSpan | undefined {
  const place = placeOf(observation)
  if (!place) return undefined
  const { kind, fields } = observation
  const attributes: Attribute[] = []
  const add: Add = (name, value) => {
    if (value !== null && value !== undefined) attributes.push([name, value as Attribute[1]])
  }

  const operation = operations.get(kind)
  // A check that finds something has done its job, so only an operation can be an error.
  const isError = operation !== undefined && hasFailed(fields)
  if (kind === 'model_usage') addUsage(fields, add)
  add(names.ATTR_GEN_AI_OPERATION_NAME, operation)
  add(names.ATTR_GEN_AI_TOOL_NAME, fields.toolName)
  add(names.ATTR_GEN_AI_CONVERSATION_ID, observation.sessionRef)
  add(names.ATTR_USER_HASH, observation.ownerRef)
  add(names.ATTR_USER_NAME, observation.personName)
  if (isError) add(ATTR_ERROR_TYPE, fields.reason ?? 'error')
  for (const name of ownNames) add(ownKey(name), observation[name])
  forEachField(fields, conventionalFields, (name, value) => add(ownKey(name), value))

  const subject = fields.model ?? fields.toolName
  const name = operation && subject ? `${operation} ${subject}` : (operation ?? kind)
  const { traceId, spanId, parentSpanId, startTime, endTime } = place
  return {
    traceId,
    spanId,
    parentSpanId,
    startTime,
    endTime,
    name,
    isClient: kind === 'model_usage',
    isError,
    attributes,
  }
}

/** Input plus output is what Planhouse's report counts. */
function addUsage(fields: Fields, add: Add): void {
  const { provider, model, inputTokens, outputTokens, reasoningTokens, cacheReadTokens, cacheWriteTokens } = fields
  // By the conventions the input includes the cache.
  const parts =
    fields.inputCacheBasis === 'excludes_cache' ? [inputTokens, cacheReadTokens, cacheWriteTokens] : [inputTokens]
  const measured = parts.map(count).filter((tokens) => tokens !== undefined)
  add(names.ATTR_GEN_AI_PROVIDER_NAME, providers.get(provider) ?? provider)
  add(names.ATTR_GEN_AI_REQUEST_MODEL, model)
  if (measured.length > 0)
    add(
      names.ATTR_GEN_AI_USAGE_INPUT_TOKENS,
      measured.reduce((a, b) => a + b),
    )
  add(names.ATTR_GEN_AI_USAGE_CACHE_READ_INPUT_TOKENS, count(cacheReadTokens))
  add(names.ATTR_GEN_AI_USAGE_CACHE_CREATION_INPUT_TOKENS, count(cacheWriteTokens))
  add(names.ATTR_GEN_AI_USAGE_OUTPUT_TOKENS, count(outputTokens))
  add(names.ATTR_GEN_AI_USAGE_REASONING_OUTPUT_TOKENS, count(reasoningTokens))
  // The conventions have no name for a cost.
  add('planhouse.cost_usd', costInUsd(fields))
}
