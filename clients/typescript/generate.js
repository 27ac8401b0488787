// Checks src/operations.graphql against the service's schema, and writes src/generated.ts.

import { readFileSync, writeFileSync } from "node:fs";
import { codegen } from "@graphql-codegen/core";
import * as operationTypes from "@graphql-codegen/typescript-operations";
import {
  buildASTSchema,
  parse,
  print,
  separateOperations,
  stripIgnoredCharacters,
  validate,
} from "graphql";

const read = (path) => parse(readFileSync(new URL(path, import.meta.url), "utf8"));
const schema = read("../../schema/schema.graphql");
const document = read("src/operations.graphql");

const errors = validate(buildASTSchema(schema), document);
if (errors.length) throw new Error(errors.join("\n"));

const types = await codegen({
  filename: "generated.ts",
  schema,
  documents: [{ document }],
  plugins: [{ operationTypes: {} }],
  pluginMap: { operationTypes },
  config: {
    scalars: {
      ID: "string",
      JSON: "unknown",
      DateTime: { input: "string | Date", output: "string" },
    },
    strictScalars: true,
  },
});

const operations = Object.entries(separateOperations(document)).map(([name, alone]) => {
  const { operation } = alone.definitions.find((each) => each.operation);
  const type = name + operation[0].toUpperCase() + operation.slice(1);
  const text = JSON.stringify(stripIgnoredCharacters(print(alone)));
  return `export const ${name}: Operation<${type}, ${type}Variables> = { text: ${text} };`;
});

const lines = ['import type { Operation } from "./transport.js";', types, ...operations];
writeFileSync(new URL("src/generated.ts", import.meta.url), lines.join("\n"));
