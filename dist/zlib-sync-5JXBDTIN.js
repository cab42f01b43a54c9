import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);globalThis.__heapIsSet??=(require("node:v8").setFlagsFromString("--semi-space-growth-factor=1"),true);
import{a}from"./chunk-S56UDWWM.js";import"./chunk-6FP56TAM.js";export default a();
