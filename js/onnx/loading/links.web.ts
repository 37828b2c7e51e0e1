/** Whether links lead from the path `file` out of the folder of the path `model`. A browser has none. */
export const linksOutside = async (_model: string, _file: string): Promise<boolean> => false;
