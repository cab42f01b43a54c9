import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
function r(a,t){return Object.fromEntries(Object.values(a).flatMap(e=>Object.values(e)).filter(e=>e.type===t).map(e=>[e.id,e]))}function o(a,t){return r(t,"chat")}function l(a,t){return r(t,"image")}function n(a,t){return r(t,"classifier")}export{o as a,l as b,n as c};
