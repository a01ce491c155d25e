import { toJsonSchema } from '@valibot/to-json-schema'
import type { GenericSchema } from 'valibot'
import { errorStatuses } from '../../protocol/errors.ts'
import { ErrorReply } from '../../protocol/plans/replies.ts'
import type { Route } from './route.ts'

export function openApiDocument(routes: Route[], serverUrl: string, version: string): object {
  const paths: Record<string, Record<string, object>> = {}
  for (const route of routes) {
    const path = route.path.replace(/:(\w+)/g, '{$1}')
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operation(route) }
  }
  const codes = Object.entries(errorStatuses).map(([code, status]) => `${status} ${code}`)
  return {
    openapi: '3.1.0',
    info: { title: 'Planhouse', version },
    servers: [{ url: serverUrl }],
    paths,
    components: {
      securitySchemes: {
        capability: { type: 'http', scheme: 'bearer', description: 'The "cap" value of a link' },
        device: { type: 'http', scheme: 'bearer', description: 'The token that an invite was traded for' },
      },
      responses: { refusal: { description: `One of: ${codes.join(', ')}`, content: content(ErrorReply) } },
    },
  }
}

function operation({ path, summary, scope, isForDevices, parameters = [], body, status, reply }: Route): object {
  const pathParameters = [...path.matchAll(/:(\w+)/g)].map(([, name]) => ({ name, in: 'path', required: true }))
  return {
    summary,
    security: scope ? [{ capability: [scope] }] : isForDevices ? [{ device: [] }] : [],
    parameters: [...pathParameters, ...parameters].map((parameter) => ({ ...parameter, schema: { type: 'string' } })),
    requestBody: body && { required: true, content: content(body) },
    responses: {
      [status]: { description: summary, content: content(reply) },
      default: { $ref: '#/components/responses/refusal' },
    },
  }
}

function content(schema: GenericSchema | string): object {
  if (typeof schema === 'string') return { [schema]: {} }
  // Trimming and free-form checks have no JSON Schema form.
  return { 'application/json': { schema: toJsonSchema(schema, { target: 'draft-2020-12', errorMode: 'ignore' }) } }
}
