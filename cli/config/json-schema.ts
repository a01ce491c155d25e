import { toJsonSchema } from '@valibot/to-json-schema'
import { settingKeys, settings } from './settings.ts'

/** The JSON Schema of config.jsonc. */
export function configJsonSchema(): object {
  const properties = settingKeys.map((key) => {
    const { description, schema, default: defaultValue } = settings[key]
    // Free-form checks have no JSON Schema form; start-up still makes them.
    const { $schema, ...rules } = toJsonSchema(schema, { errorMode: 'ignore', typeMode: 'input' })
    return [key, { description, ...rules, default: defaultValue }]
  })
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'Planhouse configuration',
    type: 'object',
    properties: { $schema: { type: 'string' }, ...Object.fromEntries(properties) },
    additionalProperties: false,
    allowTrailingCommas: true,
  }
}
