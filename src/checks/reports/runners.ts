import { ava } from "./ava.ts";
import { cargoTest } from "./cargo.ts";
import { goTest } from "./go.ts";
import { jest } from "./jest.ts";
import { mocha } from "./mocha.ts";
import { nextest } from "./nextest.ts";
import { nodeTest } from "./node-test.ts";
import { pytest } from "./pytest.ts";
import { rspec } from "./rspec.ts";
import { tap } from "./tap.ts";
import type { Runner } from "./types.ts";
import { unittest } from "./unittest.ts";
import { vitest } from "./vitest.ts";

/** Every runner whose results errand reads, besides JUnit XML. A new one is a file in this folder and an entry here. */
export const RUNNERS: Runner[] = [
  pytest,
  unittest,
  nodeTest,
  jest,
  vitest,
  mocha,
  ava,
  goTest,
  cargoTest,
  nextest,
  rspec,
  tap,
];
