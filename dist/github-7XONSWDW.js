import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);globalThis.__heapIsSet??=(require("node:v8").setFlagsFromString("--semi-space-growth-factor=1"),true);
import{b as a,c as b}from"./chunk-SFSTB64C.js";import"./chunk-MKPIZBUZ.js";import"./chunk-ZS6NYWGO.js";import"./chunk-6FP56TAM.js";export{a as context,b as getOctokit};
