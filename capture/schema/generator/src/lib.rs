//! Internal to Framelight: writes the schema's tables from vk.xml.
