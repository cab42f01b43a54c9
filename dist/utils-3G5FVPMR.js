import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{c as a,d as b,e as c,f as d,g as e}from"./chunk-UTK5RLKZ.js";import"./chunk-S7RJYAFQ.js";import"./chunk-CXT4NVBU.js";import"./chunk-7SUFPW6A.js";export{d as GitHub,b as context,c as defaults,e as getOctokitOptions,a as getUserAgentWithOrchestrationId};
