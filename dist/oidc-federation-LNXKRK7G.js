import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);globalThis.__heapIsSet??=(require("node:v8").setFlagsFromString("--semi-space-growth-factor=1"),true);
import{b as a}from"./chunk-DY7TL5JX.js";import"./chunk-KLFF45O3.js";import"./chunk-LLXBTDLV.js";import"./chunk-6FP56TAM.js";export{a as oidcFederationProvider};
