import { toJsonSchema } from '@valibot/to-json-schema'
import { Hono } from 'hono'
import { describeRoute, generateSpecs } from 'hono-openapi'
import type { GenericSchema } from 'valibot'
import { errorStatuses } from '../../protocol/errors.ts'
import { ErrorReply } from '../../protocol/plans/replies.ts'
import type { Route } from './route.ts'

export function openApiDocument(
  routes: Route[],
  { publicUrl, version }: { publicUrl: string; version: string },
): Promise<object> {
  // The descriptions are middleware. They go on an app of their own, so that no request has to pass through them.
  const described = new Hono()
  for (const route of routes) described.on(route.method, route.path, describe(route))
  const codes = Object.entries(errorStatuses).map(([code, status]) => `${status} ${code}`)
  return generateSpecs(described, {
    documentation: {
      info: { title: 'Planhouse', description: 'Plans, Sessions, usage uploads and reports', version },
      servers: [{ url: publicUrl }],
      components: {
        securitySchemes: {
          capability: { type: 'http', scheme: 'bearer', description: 'The "cap" value of a link' },
          device: { type: 'http', scheme: 'bearer', description: 'The token that an invite was traded for' },
          report: { type: 'http', scheme: 'bearer', description: 'A token from "planhouse tokens create"' },
        },
        responses: { refusal: { description: `One of: ${codes.join(', ')}`, content: content(ErrorReply) } },
      },
    },
  })
}

function describe({
  summary,
  scope,
  tokens = [],
  parameters = [],
  body,
  status,
  reply,
}: Route): ReturnType<typeof describeRoute> {
  return describeRoute({
    summary,
    security: scope ? [{ capability: [scope] }] : tokens.map((kind) => ({ [kind]: [] })),
    parameters: parameters.map((parameter) => ({ ...parameter, schema: { type: 'string' } })),
    requestBody: body && { required: true, content: content(body) },
    responses: {
      [status]: { description: summary, content: content(reply) },
      default: { $ref: '#/components/responses/refusal' },
    },
  })
}

function content(schema: GenericSchema | string): Record<string, object> {
  if (typeof schema === 'string') return { [schema]: {} }
  // Trimming and free-form checks have no JSON Schema form.
  return { 'application/json': { schema: toJsonSchema(schema, { target: 'draft-2020-12', errorMode: 'ignore' }) } }
}
